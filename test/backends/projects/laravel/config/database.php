<?php

return [
    'default' => 'sqlite',
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'database' => database_path('plans.sqlite'), 'foreign_key_constraints' => true],
    ],
];
