<?php

namespace App\Models;

class Task extends \Illuminate\Database\Eloquent\Model
{
    protected $fillable = ['title', 'body', 'project_id'];
    protected $appends = ['tag_ids'];

    public function tags()
    {
        return $this->belongsToMany(Tag::class);
    }

    public function getTagIdsAttribute()
    {
        return $this->tags()->allRelatedIds();
    }
}
