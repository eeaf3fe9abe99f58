PRAGMA incremental_vacuum(1024);
