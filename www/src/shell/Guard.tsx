import { Component, type ReactNode } from "react";

interface Props {
  children: ReactNode;
  onReset(): void;
}

/** Keeps a view that cannot be drawn, as with nonsense from a link, from taking the editor along. */
export class Guard extends Component<Props, { failure?: string }> {
  override state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { failure: String(error) };
  }

  private readonly reset = () => {
    this.props.onReset();
    this.setState({ failure: undefined });
  };

  override render() {
    if (this.state.failure === undefined) return this.props.children;
    return (
      <p className="notice" role="alert">
        This view could not be shown ({this.state.failure}). Reload the page, or{" "}
        <button type="button" className="link" onClick={this.reset}>
          reset the view
        </button>
        .
      </p>
    );
  }
}
