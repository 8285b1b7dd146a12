import {
  keepPreviousData,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { Inputs, Results } from "../../src/app/contract.js";
import { call } from "./client.js";
import type { Used } from "./routes.js";

const FRESH_MS = 10_000;

export const queries = new QueryClient({
  defaultOptions: {
    // A server on this machine answers with no network, and a failure is shown at once, with a retry.
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export type Answer<Name extends Used> = UseQueryResult<Results[Name]>;

/** Asks nothing while `input` is undefined. With `keep`, the last answer stays until the next one comes. */
export function useAnswer<Name extends Used>(
  name: Name,
  input: Inputs[Name] | undefined,
  { keep = false, freshMs = FRESH_MS } = {},
): Answer<Name> {
  return useQuery<Results[Name]>({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(name, input as Inputs[Name], signal),
    staleTime: freshMs,
    enabled: input !== undefined,
    ...(keep && input !== undefined && { placeholderData: keepPreviousData }),
  });
}

/** A write, after which every answer on the page is asked for again. */
export function useAction<Name extends Used>(
  name: Name,
): UseMutationResult<Results[Name], Error, Inputs[Name]> {
  return useMutation({
    mutationFn: (input: Inputs[Name]) => call(name, input),
    onSuccess: () => void queries.invalidateQueries(),
  });
}

/** Nobody, where the server asks for no credential. */
export function useCaller(): Results["whoami"] | undefined {
  const { data } = useAnswer("whoami", {});
  return data?.via === "open" ? undefined : data;
}
