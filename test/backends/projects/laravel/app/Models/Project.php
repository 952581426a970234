<?php

namespace App\Models;

class Project extends \Illuminate\Database\Eloquent\Model
{
    protected $fillable = ['title'];
}
