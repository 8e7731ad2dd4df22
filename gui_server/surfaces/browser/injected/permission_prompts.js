// Reports requests for native browser prompts, which cannot be captured or operated.
(() => {
  const reportPrompt = kind => window.clicksightPrompted?.(kind);
  // Without these a page falls back to a file input or a download, as it does in Firefox.
  for (const name of ['showOpenFilePicker', 'showSaveFilePicker', 'showDirectoryPicker']) delete window[name];
  window.print = () => { reportPrompt('print'); };
  for (const [owner, name, kind] of [
    [window.Geolocation?.prototype, 'getCurrentPosition', 'location'], [window.Geolocation?.prototype, 'watchPosition', 'location'],
    [window.MediaDevices?.prototype, 'getUserMedia', 'camera'], [window.Notification, 'requestPermission', 'notifications'],
  ]) {
    if (owner) owner[name] = new Proxy(owner[name], { apply: (...call) => { reportPrompt(kind); return Reflect.apply(...call); } });
  }
})();
