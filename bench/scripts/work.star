def Filter(e):
    return e.Kind == "aggro" and e.Distance <= 4 and e.HP > 0

def HostCalls(n):
    total = 0
    for _ in range(n):
        total += CurrentCelsius("Lisbon")
    return total

def Fib(n):
    if n < 2:
        return n
    return Fib(n - 1) + Fib(n - 2)

def Sieve(n):
    composite = [False] * (n + 1)
    count = 0
    for i in range(2, n + 1):
        if not composite[i]:
            count += 1
            for j in range(i * i, n + 1, i):
                composite[j] = True
    return count

def WordCount(n):
    counts = {}
    for i in range(2 * n):
        word = "w" + str(i * 7919 % n)
        counts[word] = counts.get(word, 0) + 1
    total = 0
    for word, c in counts.items():
        total += len(word) * c
    return total

def JSONRoundTrip(n):
    order = {
        "id": 0, "customer": 'Ada "the first" Lovelace', "paid": True, "tags": ["gift", "express"],
        "items": [
            {"sku": "bolt-m4", "quantity": 12, "price": 0.25},
            {"sku": "nut-m4", "quantity": 24, "price": 0.125},
            {"sku": "spanner", "quantity": 1, "price": 17.5},
        ],
    }
    total = 0
    for i in range(n):
        order["id"] = i
        data = json.encode(order)
        back = json.decode(data)
        total += len(data) + back["id"] + len(back["customer"]) + len(back["tags"])
        for it in back["items"]:
            total += len(it["sku"]) + int(it["quantity"] * it["price"] * 8)
    return total

def Sort(n):
    records, key, total = [], 1, 0
    for i in range(n):
        key = key * 48271 % 2147483647
        records.append((key, i))
    for _, i in sorted(records, key = lambda r: r[0]):
        total = (total * 31 + i) % 2147483647
    return total

def Sprintf(n):
    names, total = ["ada", "grace", "barbara"], 0
    for i in range(n):
        line = "user %s has %d items in cart %x" % (names[i % 3], i, i * 7919)
        total += len(line) + ord(line[-1])
    return total
