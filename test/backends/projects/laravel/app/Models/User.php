<?php

namespace App\Models;

class User extends \Illuminate\Foundation\Auth\User
{
    protected $fillable = ['name', 'api_token'];
}
