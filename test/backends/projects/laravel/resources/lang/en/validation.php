<?php

return [
    'required' => 'The :attribute is needed.',
    'exists' => 'The :attribute does not exist.',
    'max' => ['string' => 'The :attribute is too long.'],
];
