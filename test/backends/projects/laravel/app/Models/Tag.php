<?php

namespace App\Models;

class Tag extends \Illuminate\Database\Eloquent\Model
{
    protected $fillable = ['title'];
}
