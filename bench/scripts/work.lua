function Filter(e)
  return e.Kind == "aggro" and e.Distance <= 4 and e.HP > 0
end

function HostCalls(n)
  local sum = 0
  for _ = 1, n do sum = sum + CurrentCelsius("Lisbon") end
  return sum
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end
Fib = fib

function Sieve(n)
  local composite, count = {}, 0
  for i = 1, n do composite[i] = false end
  for i = 2, n do
    if not composite[i] then
      count = count + 1
      for j = i * i, n, i do composite[j] = true end
    end
  end
  return count
end

function WordCount(n)
  local counts, total = {}, 0
  for i = 0, 2 * n - 1 do
    local word = "w" .. (i * 7919 % n)
    counts[word] = (counts[word] or 0) + 1
  end
  for word, c in pairs(counts) do total = total + #word * c end
  return total
end

function Sort(n)
  local records, key, sum = {}, 1, 0
  for i = 1, n do
    key = key * 48271 % 2147483647
    records[i] = { key = key, id = i - 1 }
  end
  table.sort(records, function(a, b) return a.key < b.key end)
  for i = 1, n do sum = (sum * 31 + records[i].id) % 2147483647 end
  return sum
end

function Sprintf(n)
  local names, sum = { "ada", "grace", "barbara" }, 0
  for i = 0, n - 1 do
    local line = string.format("user %s has %d items in cart %x", names[i % 3 + 1], i, i * 7919)
    sum = sum + #line + string.byte(line, #line)
  end
  return sum
end
