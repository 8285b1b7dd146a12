import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { DATASET_KINDS } from "../../src/model/dataset.js";
import { count } from "../../src/report/words.js";
import { useAnswer } from "../api/queries.js";
import { assetLink, link, useRoute } from "../shell/router.js";
import { MatchLabel, SearchBox } from "../shell/SearchBox.js";
import { ParameterChoice } from "../ui/controls.js";
import { Page } from "../ui/layout.js";
import { Paged, useLimit } from "../ui/Paged.js";
import { Empty, Loaded } from "../ui/states.js";
import { capital } from "../ui/text.js";

export function SearchView(): ReactNode {
  const { text, kind } = useRoute().parameters;
  const limit = useLimit();
  const kinds = DATASET_KINDS.filter((each) => each === kind);
  const answer = useAnswer("search", text ? { text, kind: kinds, limit } : undefined, { keep: true });
  if (!text) {
    return (
      <Page title="Search">
        <SearchBox />
      </Page>
    );
  }
  const options = [
    ["", "Every kind"] as const,
    ...DATASET_KINDS.map((each) => [each, capital(each)] as const),
  ];
  return (
    <Page
      title={`Search for “${text}”`}
      note={answer.data && count(answer.data.total, "match", "matches")}
      actions={<ParameterChoice name="kind" label="Kind" options={options} />}
    >
      <Loaded answer={answer}>
        {({ matches, total, suggestions }) =>
          total === 0 ? (
            <Empty icon={SearchX} title="Nothing matches">
              <p>Every word must be in a name, description, tag or owner.</p>
              {suggestions.map((asset) => (
                <p key={asset}>
                  Did you mean <a href={link("asset", { asset })}>{asset}</a>?
                </p>
              ))}
            </Empty>
          ) : (
            <Paged shown={matches.length} total={total}>
              {matches.map((match) => (
                <a key={assetLink("asset", match)} href={assetLink("asset", match)}>
                  <MatchLabel match={match} />
                </a>
              ))}
            </Paged>
          )
        }
      </Loaded>
    </Page>
  );
}
