import type { Discovery } from "../sources/types.js";
import type { ScanUpload } from "./contract.js";

/** Reads everything that was found, so that it can be sent to a server. */
export async function uploadOf(discovery: Discovery): Promise<ScanUpload> {
  const documents = [];
  for (const document of discovery.documents) {
    const { path, format, fingerprint } = document;
    documents.push({ path, format, fingerprint, observations: await document.read() });
  }
  const notices = [...discovery.notices];
  const eventFiles = [];
  for (const eventFile of discovery.eventFiles) {
    const read = await eventFile.read();
    eventFiles.push({ file: eventFile.file, format: eventFile.format, entries: [...read.entries] });
    notices.push(...read.notices);
  }
  return { documents, eventFiles, scopes: discovery.scopes, notices, passedOver: discovery.passedOver };
}

export function discoveryOf(upload: ScanUpload): Discovery {
  return {
    ...upload,
    documents: upload.documents.map(({ observations, ...document }) => ({
      ...document,
      read: async () => observations,
    })),
    eventFiles: upload.eventFiles.map(({ entries, ...file }) => ({
      ...file,
      read: async () => ({ entries, notices: [] }),
    })),
  };
}
