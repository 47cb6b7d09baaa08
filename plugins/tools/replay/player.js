// Which frame is shown, and when.

class Player {
  frame = 0;
  #request = null; // of the next animation frame, while playing

  /** Each view sets itself up, and returns what shows a frame in it. */
  constructor(recording, views, frame) {
    this.recording = recording;
    this.last = recording.frames - 1;
    this.views = views.map((view) => view(recording, this));
    this.#show(frame);
  }

  /** Pauses at that frame, or at the nearest that there is. */
  go(frame) {
    this.pause();
    this.#show(frame);
  }

  refresh() {
    this.#show(this.frame);
  }

  earlierEpisode() {
    this.go(this.recording.starts.findLast((start) => start < this.frame) ?? 0);
  }

  laterEpisode() {
    this.go(this.recording.starts.find((start) => start > this.frame) ?? this.last);
  }

  toggle() {
    if (this.#request === null) this.play();
    else this.pause();
  }

  play() {
    if (this.frame === this.last) this.#show(0);
    let position = this.frame;
    let then;
    const advance = (now) => {
      // A hidden tab gets no animation frames. It goes on from where it was.
      const seconds = Math.min((now - (then ?? now)) / 1000, 0.25);
      then = now;
      position += seconds * this.recording.fps * byId("speed").value;
      if (Math.floor(position) > this.frame) this.#show(Math.floor(position));
      if (this.frame === this.last) this.pause();
      else this.#request = requestAnimationFrame(advance);
    };
    this.#request = requestAnimationFrame(advance);
    byId("play").setAttribute("aria-pressed", true);
  }

  pause() {
    cancelAnimationFrame(this.#request);
    this.#request = null;
    byId("play").setAttribute("aria-pressed", false);
  }

  #show(frame) {
    this.frame = Math.max(0, Math.min(frame, this.last));
    for (const show of this.views) show(this.frame);
  }
}
