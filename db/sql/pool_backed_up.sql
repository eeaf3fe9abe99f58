UPDATE pool SET backed_up = :time;
