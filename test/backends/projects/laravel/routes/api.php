<?php

use App\Http\Controllers\{FindingController, TaskController, TitledController};
use App\Models\User;
use Illuminate\Foundation\Http\Middleware\VerifyCsrfToken;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\{Auth, Route};
use Illuminate\Support\Str;

$resources = function () {
    Route::apiResources(['projects' => TitledController::class, 'tags' => TitledController::class, 'tasks' => TaskController::class]);
    Route::apiResource('findings', FindingController::class);
    Route::get('{paginator}/{form}/tasks', [TaskController::class, 'index']);
};

// The same resources take a cookie session under /api, and a bearer token under /token.
Route::prefix('api')->middleware(['web', 'auth'])->group($resources);
Route::prefix('token')->middleware(['api', 'auth:api'])->group($resources);

Route::prefix('api')->middleware('web')->group(function () {
    Route::get('me', fn () => ['id' => Auth::check() ? (string) Auth::id() : null]);

    // This stands in for the project's login form.
    Route::post('sign-in', function (Request $request) {
        $user = User::firstOrCreate(['name' => $request->query('name')], ['api_token' => Str::random(60)]);
        Auth::login($user);
        $request->session()->regenerate();
        return ['id' => (string) $user->id, 'token' => $user->api_token];
    })->withoutMiddleware(VerifyCsrfToken::class);

    Route::post('sign-out', function (Request $request) {
        $request->user()->update(['api_token' => null]);
        $request->session()->invalidate();
        return [];
    })->withoutMiddleware(VerifyCsrfToken::class);
});
