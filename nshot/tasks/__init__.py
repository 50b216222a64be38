"""Task declarations, their data, and the support and query sets drawn from it."""

from nshot.tasks.data import TaskData
from nshot.tasks.declaration import Task, all_tasks, get_task

__all__ = ["Task", "TaskData", "all_tasks", "get_task"]
