from django.db import models


class Project(models.Model):
    title = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]


class Tag(models.Model):
    title = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]


class Task(models.Model):
    title = models.CharField(max_length=100)
    body = models.CharField(max_length=100, blank=True)
    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE)
    tags = models.ManyToManyField(Tag, blank=True)

    class Meta:
        ordering = ["id"]


class Finding(models.Model):
    title = models.CharField(max_length=100)
    urgent = models.BooleanField(default=True)
    tags = models.ManyToManyField(Tag, blank=True)
    place = models.JSONField(default=dict)
    parts = models.JSONField(default=list)
    photo = models.FileField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
