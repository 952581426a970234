<?php

namespace App\Http\Controllers;

use App\Models\Finding;
use Illuminate\Http\Request;
use Illuminate\Http\Resources\Json\JsonResource;
use Illuminate\Support\Str;

class FindingController
{
    private const RULES = [
        'title' => 'string',
        'urgent' => 'boolean',
        'tag_ids' => 'array',
        'tag_ids.*' => 'exists:tags,id',
        'place.room' => 'string',
        'parts.*.name' => 'required|string',
        'parts.*.note' => 'required|string',
        'photo' => 'nullable|file',
    ];

    public function index()
    {
        return JsonResource::collection(Finding::orderBy('id')->get());
    }

    public function store(Request $request)
    {
        return $this->update($request, new Finding());
    }

    public function show(Finding $finding)
    {
        return new JsonResource($finding);
    }

    public function update(Request $request, Finding $finding)
    {
        $fields = $request->validate(self::RULES);
        if (isset($fields['tag_ids'])) $fields['tag_ids'] = array_map('intval', $fields['tag_ids']);
        if (isset($fields['photo'])) $fields['photo'] = '/media/' . $fields['photo']->move(public_path('media'), Str::random() . '.png')->getFilename();
        $finding->fill($fields)->save();
        return new JsonResource($finding);
    }

    public function destroy(Finding $finding)
    {
        $finding->delete();
        return response()->noContent();
    }
}
