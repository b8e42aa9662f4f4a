import { useLayoutEffect, useRef, useState } from "react";
import { type Ask, NoAnswer } from "./client";

/** One that finds itself outdated may give up, with undefined. */
type Question<Core, Answer> = (
  core: Core,
  isOutdated: () => boolean,
) => Promise<Answer | undefined>;

/**
 * The latest answer to a memoized question, and why there is no newer one if the core failed.
 * Questions that are outdated before their turn comes are never asked.
 */
export function useAnswer<Core, Answer>(ask: Ask<Core>, question: Question<Core, Answer>) {
  const [state, setState] = useState<{ answer?: Answer; failure?: string }>({});
  const queue = useRef(Promise.resolve());
  // Before the page is painted, so that the worker starts a frame sooner.
  useLayoutEffect(() => {
    let isOutdated = false;
    queue.current = queue.current.then(async () => {
      if (isOutdated) return;
      try {
        const attempt = () => ask((core) => question(core, () => isOutdated));
        // The worker may have died of another cause, so its successor gets one try.
        const answer = await attempt().catch((error) =>
          error instanceof NoAnswer ? Promise.reject(error) : attempt(),
        );
        if (answer !== undefined || !isOutdated) setState({ answer });
      } catch (error) {
        setState(({ answer }) => ({ answer, failure: String(error) }));
      }
    });
    return () => {
      isOutdated = true;
    };
  }, [ask, question]);
  return state;
}
