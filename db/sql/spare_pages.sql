-- Free pages are used again, so only a surplus is worth giving back.
SELECT freelist_count > 4096 AND freelist_count > page_count / 4
FROM pragma_freelist_count, pragma_page_count;
