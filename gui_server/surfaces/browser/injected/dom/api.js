// What the server and fields.js call. This file is last, and its `return` ends the shared function scope.
const functions = {
  readElements, readPage, mapFrameElements, mapFramePage, armHitTest, scrollToNode, scrollToFrameBox, readRowHash, readWords, readMarkdown, readPdf,
  getNodeId, getDomNode, getShadowRoot, getFocusedElement, getEditorText, getDisplayedValue, isSecret,
};
for (const [name, implementation] of Object.entries(functions)) {
  state[name] = (...args) => {
    clearCaches();
    try {
      return unguardNode(implementation(...args.map(guardNode)));
    } finally {
      clearCaches();
    }
  };
}
return state;
