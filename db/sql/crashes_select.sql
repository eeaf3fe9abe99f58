SELECT job, last_share FROM crashes;
