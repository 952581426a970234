<?php

namespace App\Http\Controllers;

use App\Models\Task;
use Illuminate\Http\Request;
use Illuminate\Http\Resources\Json\JsonResource;
use Illuminate\Support\Facades\Gate;

/** Returns Eloquent resources, which have `data` around them. */
class TaskController
{
    private const RULES = [
        'title' => 'sometimes|required',
        'body' => 'nullable|string|max:100',
        'project_id' => 'nullable|exists:projects,id',
        'tag_ids' => 'array',
        'tag_ids.*' => 'exists:tags,id',
    ];

    /** The routes choose the paginator, and whether a resource collection wraps it. */
    public function index(Request $request, string $paginator = 'paginate', string $form = 'resource')
    {
        $tasks = Task::orderBy('id')->when($request->query('body'), fn ($tasks, $bodies) => $tasks->whereIn('body', (array) $bodies));
        $page = $paginator === 'get' ? $tasks->get() : $tasks->$paginator(min(5, (int) $request->query('per_page', 5)));
        if ($form === 'withQueryString') $page->withQueryString();
        return $form === 'resource' ? JsonResource::collection($page) : $page;
    }

    public function store(Request $request)
    {
        return $this->save(new Task(), $request->validate(['title' => 'required'] + self::RULES));
    }

    public function show(Task $task)
    {
        return new JsonResource($task);
    }

    public function update(Request $request, Task $task)
    {
        Gate::denyIf($task->title === 'Locked');
        return $this->save($task, $request->validate(self::RULES));
    }

    public function destroy(Task $task)
    {
        $task->delete();
        return response()->noContent();
    }

    private function save(Task $task, array $fields)
    {
        $task->fill($fields)->save();
        if (isset($fields['tag_ids'])) $task->tags()->sync($fields['tag_ids']);
        return new JsonResource($task);
    }
}
