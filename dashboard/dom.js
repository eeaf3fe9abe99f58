// Builds elements, and brings the page up to date with them. No text is ever read as HTML.

const PROPERTIES = ['onclick', 'oninput', 'onchange', 'onsubmit', 'config'];

/**
 * @param {Child} child
 * @returns {(Node|string)[]}
 */
const flatten = (child) => Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : [];

/**
 * @param {string} tag With any classes, as in "p.quiet".
 * @param {...(Child|Record<string, unknown>)} content Its attributes, if it has any, and then its
 *     children. What is false or missing is left out.
 */
export function h(tag, ...content) {
    const attributes = content[0]?.constructor === Object ? Object(content.shift()) : {};
    const [name, ...classes] = tag.split('.').filter(Boolean);
    const element = document.createElement(name);
    if (classes.length)
        element.className = classes.join(' ');
    for (const [key, value] of Object.entries(attributes)) {
        if (PROPERTIES.includes(key))
            Reflect.set(element, key, value);
        else if (key === 'style') // The page's policy refuses it as an attribute.
            element.style.cssText = String(value);
        else if (value !== false && value != null)
            element.setAttribute(key, value === true ? '' : String(value));
    }
    element.append(...flatten(/** @type {Child} */ (content)));
    return element;
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
function patch(old, fresh) {
    for (const {name} of [...old.attributes]) {
        if (!fresh.hasAttribute(name))
            old.removeAttribute(name);
    }
    for (const {name, value} of fresh.attributes) {
        if (name === 'style')
            old.style.cssText = value;
        else if (old.getAttribute(name) !== value)
            old.setAttribute(name, value);
    }
    for (const key of PROPERTIES) {
        if (Reflect.get(old, key) !== Reflect.get(fresh, key))
            Reflect.set(old, key, Reflect.get(fresh, key));
    }
    if (old instanceof HTMLInputElement && old.type === 'search' && old !== document.activeElement)
        old.value = old.defaultValue;
    if (!old.localName.includes('-')) // A custom element sees to its own children.
        update(old, [...fresh.childNodes]);
}

/**
 * Changes only what differs, so that the focus, the selection and the scrolling stay.
 * @param {Element} parent
 * @param {Child} content
 */
export function update(parent, content) {
    const olds = [...parent.childNodes];
    const nodes = flatten(content).map((node) => typeof node === 'string' ? new Text(node) : node);
    nodes.forEach((node, i) => {
        const old = olds[i];
        if (!old)
            parent.append(node);
        else if (old.nodeName !== node.nodeName)
            old.replaceWith(node);
        else if (old instanceof HTMLElement && node instanceof HTMLElement)
            patch(old, node);
        else if (old.nodeValue !== node.nodeValue)
            old.nodeValue = node.nodeValue;
    });
    for (const old of olds.slice(nodes.length))
        old.remove();
}
