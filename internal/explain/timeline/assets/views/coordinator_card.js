/**
 * @param {string} key For example "group readers".
 * @param {Holder<string[]>[]} holders Each value is a state, followed by attributes.
 * @returns {HTMLElement}
 */
function renderCoordinatorCard(key, holders) {
  const [, type, name] = key.match(/^(transactional id |group |)(.*)$/s);
  const card = createElement("div", "card", createElement("h2", "", createElement("span", "", type), name));
  for (const { label, current: [state, ...attributes], previous } of holders) {
    const renderField = (tag, text) => createElement(tag, joinClasses(!previous?.includes(text) && "changed"), text);
    card.append(createElement("div", "holder", renderField("b", state), " at its coordinator, ", label));
    card.append(...attributes.map((attribute) => createElement("div", "facts", renderField("span", attribute))));
  }
  if (holders.length === 0) card.append(createElement("div", "facts", "No coordinator has it loaded."));
  return card;
}
