CREATE UNIQUE INDEX IF NOT EXISTS one_entry_each ON entries (lower(name));
