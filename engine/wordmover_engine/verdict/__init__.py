"""The verdict on a near pair: the same thing said twice, or two things said alike?"""
