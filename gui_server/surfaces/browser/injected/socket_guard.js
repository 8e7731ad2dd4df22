// Applies the origin lists to sockets, whose handshakes the DevTools protocol cannot intercept.
(([allowed, blocked]) => {
  const { apply, construct } = Reflect, { exec } = RegExp.prototype, { URL } = window;
  const getters = Object.getOwnPropertyDescriptors(URL.prototype), read = (url, name) => apply(getters[name].get, url, []);
  const compile = sources => new RegExp(sources.join('|') || '(?!)');
  const allowedPattern = allowed.length ? compile(allowed) : /^/, blockedPattern = compile(blocked);

  function isAllowed(url) {
    const protocol = read(url, 'protocol'), isSecure = protocol === 'wss:' || protocol === 'https:';
    const host = apply(exec, /^(.*?)\.*$/, [read(url, 'hostname')])[1];
    const origin = `${isSecure ? 'https' : 'http'}://${host}:${read(url, 'port') || (isSecure ? 443 : 80)}`;
    return apply(exec, allowedPattern, [origin]) && !apply(exec, blockedPattern, [origin]);
  }

  for (const name of ['WebSocket', 'WebSocketStream', 'WebTransport'].filter(each => window[each])) {
    window[name] = window[name].prototype.constructor = new Proxy(window[name], {
      __proto__: null,
      construct(original, args, newTarget) {
        const url = new URL(args[0], document.baseURI);
        if (!isAllowed(url)) throw new DOMException(`The origin lists block ${read(url, 'host')}.`, 'SecurityError');
        args[0] = read(url, 'href');
        return construct(original, args, newTarget);
      },
    });
  }
})
