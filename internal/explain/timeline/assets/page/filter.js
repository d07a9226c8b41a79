/**
 * @param {{text: string, node: string, record: string}} fields An empty field matches every step.
 * @returns {((step: Step) => boolean)|undefined} The predicate, or undefined if all fields are empty.
 */
function createStepFilter({ text, node, record }) {
  const query = text.trim().toLowerCase();
  if (!query && !node && !record) return undefined;
  return (step) => {
    const matchesNode = !node || step.node === node || step.from === node;
    const matchesRecord = !record || Boolean(step.records?.includes(Number(record)));
    return matchesNode && matchesRecord && step.text.toLowerCase().includes(query);
  };
}
