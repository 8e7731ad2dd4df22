// Builds a page from a seed. `disturb` then changes it, and `landed` lists where presses fell.
function build(seed) {
  let state = seed * 2654435761 + 12345;
  const random = () => ((state = (Math.imul(state ^ state >>> 15, 2246822519) + 3266489917) >>> 0) / 2 ** 32);
  const pick = list => list[Math.floor(random() * list.length)], between = (a, b) => a + Math.floor(random() * (b - a));
  const take = list => list.splice(between(0, list.length), 1)[0];
  const labels = ['Save', 'Save all', 'Delete', 'Delete draft', 'Export', 'Import', 'Approve', 'Reject', 'Send', 'Send later', 'Archive',
    'Publish', 'Preview', 'Refund', 'Pay now', 'Download', 'Share', 'Rename', 'Continue', 'Sign out', '儲存', '取消', '确认订单', '下一步'];
  const nouns = ['Invoice', 'Order', 'Ticket', 'Parcel', 'Report'], dark = random() < 0.25, layout = pick(['table', 'bar', 'cards', 'list']);
  const [ink, paper] = dark ? ['#e8e8e8', '#1e2228'] : [pick(['#111', '#333']), pick(['#fff', '#f6f7f9'])];
  const face = pick([`background:${paper};color:${ink};border:1px solid #888`, 'background:#1c64d6;color:#fff;border:0', '']);
  const hover = pick(['', 'filter:brightness(0.88)', 'text-decoration:underline', 'box-shadow:0 0 0 3px #7af']);
  const count = between(3, 8), entry = () => `${pick(nouns)} ${between(1000, 9999)}`;
  const control = () => layout === 'list' ? `<a class=c href=#>${take(labels)}</a>` : `<button class=c>${take(labels)}</button>`;
  const rows = Array.from({ length: count }, () => ({
    table: () => `<tr class=row><td class=name>${entry()}<td>${between(10, 900)} items<td>${control()}`,
    bar: () => `<span class=row>${control()} </span>`,
    cards: () => `<div class=row style="display:inline-block;margin:8px;padding:14px;width:190px;border:1px solid #999"><p class=name>${entry()}</p>${control()}</div>`,
    list: () => `<p class=row>${control()}</p>`,
  })[layout]()).join('');
  document.documentElement.innerHTML = `<style>
    body { font: ${between(13, 19)}px ${pick(['sans-serif', 'serif', 'Liberation Sans'])}; color: ${ink}; background: ${paper}; margin: ${between(16, 90)}px }
    button { font: inherit; padding: 5px 14px; margin: 3px 6px; border-radius: ${between(0, 8)}px; ${face} } td { padding: 3px 18px }
    a { color: ${dark ? '#8ab4f8' : '#0b57d0'} } .c:hover { ${hover} } :disabled, [aria-disabled] { opacity: .45 }
    </style><h2>${pick(['Overview', 'Pending work', 'This week'])}</h2>${layout === 'table' ? `<table>${rows}</table>` : rows}`;
  const controls = [...document.querySelectorAll('.c')], target = take(controls), other = pick(controls), row = target.closest('.row');
  const label = target.textContent;
  if (random() < 0.2) document.querySelector('h2').textContent = label; // a heading with the same words
  const frame = target.getBoundingClientRect();
  const floating = (style, html = '') => {
    const layer = document.body.appendChild(document.createElement('div'));
    layer.style.cssText = `position:fixed;z-index:9;${style}`;
    layer.innerHTML = html;
    return layer;
  };
  const over = `left:${frame.left - 10}px;top:${frame.top - 6}px;width:${frame.width + 20}px;height:${frame.height + 12}px;`;
  const renumber = owner => { const name = owner.querySelector('.name'); if (name) name.textContent = entry(); return name; };

  const ways = {
    move: {
      pushed: () => document.body.prepend(Object.assign(document.createElement('div'), { style: `height:${row.offsetHeight + between(0, 9)}px` })),
      swapped: () => { const mark = document.createComment(''); target.replaceWith(mark); other.replaceWith(target); mark.replaceWith(other); },
      sliding: () => target.animate({ translate: ['0 0', `${between(150, 400)}px 0`] }, { duration: between(300, 900), fill: 'forwards' }),
      'on hover': () => target.addEventListener('pointerover', () => ways.move.swapped(), { once: true }),
    },
    cover: {
      banner: () => floating(`${over}background:#fdf0c8;color:#222`, '<button>Accept</button>'),
      'dark backdrop': () => floating(`inset:0;background:rgb(0 0 0/${between(25, 75)}%)`),
      'light backdrop': () => floating(`inset:0;background:rgb(255 255 255/${between(30, 80)}%)`),
      tint: () => floating(`${over}background:rgb(${between(0, 255)} 120 120/${between(25, 60)}%)`),
      'on hover': () => target.addEventListener('pointerover', ways.cover.banner, { once: true }),
    },
    disable: { disabled: () => { target.disabled = true; target.ariaDisabled = 'true'; target.classList.add('off'); } },
    duplicate: {
      before: () => target.before(target.cloneNode(true), ' '),
      after: () => target.after(' ', target.cloneNode(true)),
      row: () => { const copy = row.cloneNode(true); renumber(copy); row.before(copy); },
    },
    remove: {
      alone: () => target.remove(),
      row: () => row.remove(),
      relabelled: () => { const next = target.cloneNode(); next.textContent = take(labels); target.replaceWith(next); },
      recycled: () => { if (layout === 'table') { renumber(row); target.classList.add('off'); } else row.remove(); },
    },
  };
  const landed = [];
  addEventListener('pointerdown', event => landed.push(event.target === target && !target.matches('.off') ? 'target' : 'other'), true);
  addEventListener('click', event => event.preventDefault());
  const kind = Object.keys(ways)[seed % 5], way = pick(Object.keys(ways[kind]));
  return { label, centre: [frame.left + frame.width / 2, frame.top + frame.height / 2], way: `${kind}: ${way}`, disturb: ways[kind][way], landed };
}
