export function download(name: string, content: Blob): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(content);
  anchor.download = name.replace(/[^\p{L}\p{N}_.-]+/gu, "-");
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Plain HTTP to another machine has no clipboard, so the text is then saved as a file. */
export async function copy(text: string, fileName: string): Promise<"Copied" | "Saved"> {
  try {
    await navigator.clipboard.writeText(text);
    return "Copied";
  } catch {
    download(fileName, new Blob([text], { type: "text/plain" }));
    return "Saved";
  }
}
