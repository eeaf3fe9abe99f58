SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), page_count * page_size
FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size;
