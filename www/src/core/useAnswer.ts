import { useEffect, useRef, useState } from "react";
import { ask, type Question } from "./client";

/**
 * The latest answer to a memoized question, and why there is no newer one if the core failed.
 * Questions that are outdated before their turn comes are never asked.
 */
export function useAnswer<Answer>(question: Question<Answer>) {
  const [state, setState] = useState<{ answer?: Answer; failure?: string }>({});
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    let isOutdated = false;
    queue.current = queue.current.then(async () => {
      if (isOutdated) return;
      try {
        setState({ answer: await ask(question) });
      } catch (error) {
        setState(({ answer }) => ({ answer, failure: String(error) }));
      }
    });
    return () => {
      isOutdated = true;
    };
  }, [question]);
  return state;
}
