function Filter(e) {
  return e.Kind === "aggro" && e.Distance <= 4 && e.HP > 0;
}

function HostCalls(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum += CurrentCelsius("Lisbon");
  return sum;
}

function Fib(n) {
  return n < 2 ? n : Fib(n - 1) + Fib(n - 2);
}

function Sieve(n) {
  const composite = new Uint8Array(n + 1);
  let count = 0;
  for (let i = 2; i <= n; i++) {
    if (!composite[i]) {
      count++;
      for (let j = i * i; j <= n; j += i) composite[j] = 1;
    }
  }
  return count;
}

function WordCount(n) {
  const counts = new Map();
  for (let i = 0; i < 2 * n; i++) {
    const word = "w" + (i * 7919 % n);
    counts.set(word, (counts.get(word) || 0) + 1);
  }
  let total = 0;
  counts.forEach((c, word) => { total += word.length * c; });
  return total;
}

function JSONRoundTrip(n) {
  const order = {
    id: 0, customer: 'Ada "the first" Lovelace', paid: true, tags: ["gift", "express"],
    items: [
      { sku: "bolt-m4", quantity: 12, price: 0.25 },
      { sku: "nut-m4", quantity: 24, price: 0.125 },
      { sku: "spanner", quantity: 1, price: 17.5 },
    ],
  };
  let sum = 0;
  for (; order.id < n; order.id++) {
    const data = JSON.stringify(order), back = JSON.parse(data);
    sum += data.length + back.id + back.customer.length + back.tags.length;
    for (const it of back.items) sum += it.sku.length + it.quantity * it.price * 8;
  }
  return sum;
}

function Regexp(n) {
  const text = "12:00:01 accepted mail from ada.l@example.org for delivery\n12:00:02 lost connection to relay 7 @ port 25\n".repeat(n);
  let sum = 0;
  for (const address of text.match(/[a-z0-9.]+@[a-z]+\.(?:com|org)/g)) sum += address.length;
  return sum;
}

function Sort(n) {
  const records = [];
  for (let id = 0, key = 1; id < n; id++) {
    key = key * 48271 % 2147483647;
    records.push({ key, id });
  }
  records.sort((a, b) => a.key - b.key);
  let sum = 0;
  for (const r of records) sum = (sum * 31 + r.id) % 2147483647;
  return sum;
}

function Sprintf(n) {
  const names = ["ada", "grace", "barbara"];
  let sum = 0;
  for (let i = 0; i < n; i++) {
    const line = `user ${names[i % 3]} has ${i} items in cart ${(i * 7919).toString(16)}`;
    sum += line.length + line.charCodeAt(line.length - 1);
  }
  return sum;
}
