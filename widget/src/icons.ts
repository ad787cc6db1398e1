/** Stroked paths on a 24 × 24 grid. */
export const CHAT =
  "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8 9h8M8 12.5h5";
export const BOOK = "M12 7C10 5 6 5 3 5v13c3 0 7 0 9 2 2-2 6-2 9-2V5c-3 0-7 0-9 2v13";
export const CLOSE = "M6 6l12 12M18 6 6 18";
export const NEW = "M11 5H5v14h14v-6M10 14l1-4 7-7 3 3-7 7z";
export const SEND = "M12 19V5M6 11l6-6 6 6";
export const STOP = "M8 8h8v8H8z";
export const RETRY = "M19 14a7.3 7.3 0 1 1-1-6l1 1M19 4v5h-5";
export const THUMB = "M8 11v9H4v-9h4l4-7c3 0 2 4 1.5 6H20l-2 10H8";
export const COPY = "M9 9h11v11H9zM5 15H4V4h11v1";
export const DONE = "M5 13l4 4L19 7";
export const WIDEN = "M8 8l-4 4 4 4M16 8l4 4-4 4M4 12h16";
export const CHECKLIST = "M4 7l2 2 3-4M4 17l2 2 3-4M13 7h7M13 17h7";
