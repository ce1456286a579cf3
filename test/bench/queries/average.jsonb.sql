SELECT avg((doc -> 'q00')::numeric) FROM documents;
