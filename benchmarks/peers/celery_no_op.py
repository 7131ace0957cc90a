from celery import Celery

app = Celery()


@app.task(name="no_op")
def no_op():
    pass
