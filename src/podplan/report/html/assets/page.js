// Adds what needs a script to a page that reads without one: copy buttons, and stepping through the timeline.
"use strict";

function offerCopy(box) {
  const button = box.querySelector("button");
  const code = box.querySelector("code");
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Ticket systems show attachments in frames that may not use the clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: copy it now";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

// The pods and the status of each place after so many steps.
function placesAfter(chart, position) {
  const places = chart.places.map(([status]) => ({ status, counts: new Map() }));
  const add = (index, entry, state, count) => {
    const { counts } = places[index];
    counts.set(`${entry} ${state}`, (counts.get(`${entry} ${state}`) ?? 0) + count);
  };
  chart.places.forEach(([, heaps], index) => heaps.forEach((heap) => add(index, ...heap)));
  for (const [changes, statuses] of chart.steps.slice(0, position)) {
    changes.forEach((change) => add(...change));
    for (const [index, status] of Object.entries(statuses)) places[index].status = status;
  }
  return places;
}

// The `heaps` macro in chart.html makes the same elements.
function drawHeap(chart, entry, state, count) {
  const [letter, meaning] = chart.legend[entry];
  const number = count.toLocaleString("en-US");
  const heap = document.createElement("span");
  heap.className = "heap";
  heap.setAttribute("role", "img");
  heap.title = `${number} ${chart.states[state]}: ${meaning}`;
  const crowded = count > chart.mostDots;
  for (let drawn = 0; drawn < (crowded ? 1 : count); drawn++) {
    const dot = document.createElement("i");
    dot.className = `pod entry-${entry} ${state}`;
    dot.textContent = letter;
    heap.append(dot);
  }
  if (crowded) heap.append(`×${number}`);
  return heap;
}

function drawMap(chart, position, when) {
  const [changes, statuses] = chart.steps[position - 1] ?? [[], {}];
  const changed = new Set([...changes.map(([index]) => index), ...Object.keys(statuses).map(Number)]);
  placesAfter(chart, position).forEach(({ status, counts }, index) => {
    const card = document.getElementById(`place-${index}`);
    const heaps = [];
    for (const entry of Object.keys(chart.legend)) {
      for (const state of Object.keys(chart.states)) {
        const count = counts.get(`${entry} ${state}`);
        if (count) heaps.push(drawHeap(chart, entry, state, count));
      }
    }
    card.querySelector(".live").replaceChildren(...heaps);
    card.querySelector(".when").textContent = when;
    card.querySelector(".status").textContent = card.dataset.status = status;
    card.classList.toggle("changed", changed.has(index) && position < chart.steps.length);
  });
}

function offerStepping(chart) {
  const slider = document.getElementById("position");
  const list = document.getElementById("steps");
  const items = [...list.children];
  const last = chart.steps.length;

  function mark(position) {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    items[position].setAttribute("aria-current", "step");
    slider.value = position;
    slider.setAttribute("aria-valuetext", items[position].textContent.replace(/\s+/g, " ").trim());
    document.getElementById("counter").value = `${position} / ${last}`;
  }

  function goTo(wanted) {
    const position = Math.max(0, Math.min(last, wanted));
    const item = items[position];
    mark(position);
    drawMap(chart, position, position === last ? "after" : item.querySelector("time").textContent);
    list.scrollTop = item.offsetTop - Math.max(0, list.clientHeight - item.offsetHeight) / 2;
  }

  const stepBy = (steps) => goTo(slider.valueAsNumber + steps);
  const keys = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -last, End: last };
  slider.addEventListener("input", () => stepBy(0));
  document.getElementById("back").addEventListener("click", () => stepBy(-1));
  document.getElementById("next").addEventListener("click", () => stepBy(1));
  items.forEach((item, position) => item.addEventListener("click", () => goTo(position)));
  document.querySelector(".timeline").addEventListener("keydown", (event) => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    stepBy(keys[event.key]);
  });
  document.querySelector(".controls").hidden = false;
  mark(last);
}

document.querySelectorAll(".copyable").forEach(offerCopy);
const chartData = document.getElementById("chart-data");
if (chartData) offerStepping(JSON.parse(chartData.textContent));
