import type { Unread } from "../../analysis/change/types.js";
import { unique } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import type { Fact } from "../../model/knowledge/fact.js";
import type { UnreadSetting } from "../../model/project-review.js";

type Facts = readonly Pick<Fact, "document" | "subject">[];

/** By project. Two projects of one repository may have the same name, and then their documents tell them apart. */
function settingsIn(facts: Facts): Map<string, Map<string, UnreadSetting>> {
  const reviews = facts.flatMap(({ subject, document }) =>
    subject.type === "review" ? { ...subject, document } : [],
  );
  return new Map(
    reviews.map(({ project, document, settings }) => [
      reviews.filter((each) => each.project === project).length > 1 ? document : project,
      new Map(settings.map((each) => [each.id, each])),
    ]),
  );
}

function differences(was: UnreadSetting | undefined, is: UnreadSetting | undefined): string[] {
  if (!was || !is) return [is?.whenAdded ?? was?.whenRemoved ?? []].flat();
  if (was.state !== is.state) return [];
  const changed = unique([was, is].flatMap(({ digests }) => Object.keys(digests)));
  return [
    ...changed.filter((what) => was.digests[what] !== is.digests[what]),
    ...(was.kept ?? []).filter((what) => !is.kept?.includes(what)),
  ];
}

/** The changes to dbt projects that can alter data and that no lineage shows. */
export function changedDbtSettings(base: Facts, head: Facts): Unread[] {
  const earlier = settingsIn(base);
  return [...settingsIn(head)].flatMap(([project, has]) => {
    const had = earlier.get(project);
    // A project that is added as a whole shows in its models.
    if (!had) return [];
    return [...new Map([...had, ...has]).values()].flatMap(({ id, at, datasets, columns }): Unread[] => {
      const found = differences(had.get(id), has.get(id));
      if (found.length === 0) return [];
      const detail = found.join(", and ");
      return [{ at, datasets, columns, detail, gaps: [], digest: digest([id, found, has.get(id)?.digests]) }];
    });
  });
}
