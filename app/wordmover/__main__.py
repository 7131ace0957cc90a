from wordmover.cli import main

main()
