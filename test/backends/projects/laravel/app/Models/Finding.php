<?php

namespace App\Models;

class Finding extends \Illuminate\Database\Eloquent\Model
{
    protected $guarded = [];
    protected $attributes = ['tag_ids' => '[]'];
    protected $casts = ['urgent' => 'boolean', 'tag_ids' => 'array', 'place' => 'array', 'parts' => 'array'];
}
