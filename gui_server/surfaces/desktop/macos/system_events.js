// Run by osascript: `keystroke KEY MODIFIER...`, or `raise` or `close` with a process id and a window's top-left position.
function run([command, ...rest]) {
  const events = Application('System Events');
  if (command === 'keystroke') {
    const names = { ctrl: 'control down', alt: 'option down', shift: 'shift down', meta: 'command down' };
    return events.keystroke(rest[0], { using: rest.slice(1).map(name => names[name]) });
  }
  const [pid, x, y] = rest.map(Number);
  const process = events.processes.whose({ unixId: pid })[0];
  const matches = process.windows().filter(window => String(window.position()) === String([x, y]));
  if (matches.length !== 1) throw new Error('The position matches no unique window; click the window instead.');
  if (command === 'close') return matches[0].buttons.whose({ subrole: 'AXCloseButton' })[0].click();
  process.frontmost = true;
  matches[0].actions.byName('AXRaise').perform();
}
