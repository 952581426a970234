import uuid

from django.db import models


class Country(models.Model):
    code = models.CharField(max_length=2, primary_key=True)
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["code"]


class Site(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100)
    homepage = models.URLField(blank=True)
    country = models.ForeignKey(Country, null=True, blank=True, on_delete=models.SET_NULL)

    class Meta:
        ordering = ["name"]


class Category(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]


class Guide(models.Model):
    slug = models.SlugField(unique=True)
    text = models.TextField()

    class Meta:
        ordering = ["id"]


class Inspection(models.Model):
    title = models.CharField(max_length=100, help_text="What was inspected.")
    notes = models.TextField(blank=True)
    done = models.BooleanField(default=False)
    severity = models.CharField(max_length=10, blank=True, choices=[("low", "Low"), ("high", "High")])
    cost = models.DecimalField(max_digits=8, decimal_places=2, null=True, blank=True)
    due = models.DateField(null=True, blank=True)
    readings = models.JSONField(default=list, blank=True)
    site = models.ForeignKey(Site, on_delete=models.CASCADE)
    categories = models.ManyToManyField(Category, blank=True)
    photo = models.ImageField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
