// Everything from the server enters the page as text nodes or as attributes, never as markup.

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

export const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// keysOf knows a node by its data-key, or else by its place among those that have none.
function keysOf(nodes) {
  let unkeyed = 0;
  return nodes.map((node) => `${node.nodeName} ${node.dataset?.key ?? "#" + unkeyed++}`);
}

// isInUse is true of a node that holds the focus or an end of the selection. To move it would lose that.
function isInUse(node) {
  const selection = getSelection();
  const ends = selection.isCollapsed ? [] : [selection.anchorNode, selection.focusNode];
  return [document.activeElement, ...ends].some((held) => node.contains(held));
}

function update(node, fresh) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (name === "style") node.style.cssText = fresh.style.cssText;
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patch(node, ...fresh.childNodes);
}

// patch gives parent these children, and touches only what differs. So a refresh
// leaves the focus, the selection and whatever is unfolded as they are.
export function patch(parent, ...children) {
  const fresh = children.flat(2).filter(Boolean);
  const nodes = [...parent.childNodes];
  const old = new Map(keysOf(nodes).map((key, i) => [key, nodes[i]]));
  const wanted = keysOf(fresh).map((key, i) => {
    const node = old.get(key);
    old.delete(key);
    if (node !== undefined) update(node, fresh[i]);
    return node ?? fresh[i];
  });
  const staying = new Set(wanted);
  nodes.filter((node) => !staying.has(node)).forEach((node) => node.remove());

  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || node.parentNode === parent && isInUse(node)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
