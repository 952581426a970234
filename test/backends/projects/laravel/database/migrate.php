<?php

use Illuminate\Support\Facades\Schema;

$app = require __DIR__ . '/../bootstrap/app.php';
$app->instance('request', Illuminate\Http\Request::create('/'));
$app->make(Illuminate\Contracts\Http\Kernel::class)->bootstrap();
touch(database_path('plans.sqlite'));

Schema::create('users', function ($table) {
    $table->id();
    $table->string('name');
    $table->string('api_token')->nullable();
    $table->timestamps();
});
foreach (['projects', 'tags'] as $name) {
    Schema::create($name, function ($table) {
        $table->id();
        $table->string('title');
        $table->timestamps();
    });
}
Schema::create('tasks', function ($table) {
    $table->id();
    $table->string('title');
    $table->string('body')->nullable();
    $table->foreignId('project_id')->nullable()->constrained()->cascadeOnDelete();
    $table->timestamps();
});
Schema::create('tag_task', function ($table) {
    $table->foreignId('tag_id')->constrained()->cascadeOnDelete();
    $table->foreignId('task_id')->constrained()->cascadeOnDelete();
});
Schema::create('findings', function ($table) {
    $table->id();
    $table->string('title');
    $table->boolean('urgent')->default(true);
    $table->json('tag_ids')->default('[]');
    $table->json('place');
    $table->json('parts');
    $table->string('photo')->nullable();
    $table->timestamps();
});
