<?php

namespace App\Http\Controllers;

use Illuminate\Http\Request;

/** Serves projects and tags. It returns bare models, which have no `data` around them. */
class TitledController
{
    public function index(Request $request)
    {
        return $this->query($request)->get();
    }

    public function store(Request $request)
    {
        return $this->query($request)->create($request->validate(['title' => 'required']));
    }

    public function show(Request $request, string $id)
    {
        return $this->query($request)->findOrFail($id);
    }

    public function update(Request $request, string $id)
    {
        return tap($this->show($request, $id))->update($request->validate(['title' => 'required']));
    }

    public function destroy(Request $request, string $id)
    {
        $this->show($request, $id)->delete();
        return response()->noContent();
    }

    private function query(Request $request)
    {
        return $request->routeIs('projects.*') ? \App\Models\Project::query() : \App\Models\Tag::query();
    }
}
