<?php

// Debian packages the framework without its project skeleton, so this folder holds the least that replaces it.
require 'Illuminate/autoload.php';

spl_autoload_register(function (string $class) {
    $file = __DIR__ . '/../' . lcfirst(strtr($class, '\\', '/')) . '.php';
    if (str_starts_with($class, 'App\\') && is_file($file)) require $file;
});

$app = new Illuminate\Foundation\Application(dirname(__DIR__));
$app->singleton(Illuminate\Contracts\Http\Kernel::class, App\Http\Kernel::class);
$app->singleton(Illuminate\Contracts\Debug\ExceptionHandler::class, Illuminate\Foundation\Exceptions\Handler::class);
$app->booted(fn () => require __DIR__ . '/../routes/api.php');

return $app;
