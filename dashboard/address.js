// The page's address: "#/workers?sort=duty" is a page and its view.

/** @param {Query} query */
export function queryText(query) {
    const given = Object.entries(query).filter(([, value]) => value);
    const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
    return text && `?${text}`;
}

export function current() {
    const [page, query] = location.hash.replace(/^#\/?/, '').split('?');
    return {page, view: Object.fromEntries(new URLSearchParams(query))};
}

/**
 * @param {string} page
 * @param {Query} view
 */
export const addressOf = (page, view = {}) => `#/${page}${queryText(view)}`;

/**
 * Changes the view, and leaves nothing for the Back button.
 * @param {Query} changes
 */
export function changeView(changes) {
    const {page, view} = current();
    location.replace(addressOf(page, {...view, ...changes}));
}
