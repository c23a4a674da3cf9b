"""Browser pages whose requests a test can hold back or break."""

from tests.support.server import wait_until


def routable_page(context):
    """A new page on which `route` and `unroute` take effect at once.

    Chromium begins to intercept some time after the first route is set, and on a busy page a
    key's request gets out before that. So a route that matches nothing is set before any loading.
    """
    context.route("**/no-such-request", lambda route: route.abort())
    return context.new_page()


def hold(page, pattern):
    """Holds such requests back. The function that it gives lets them all through."""
    held = []
    page.route(pattern, lambda route: held.append(route))

    def release():
        # Playwright runs the route's handler only while the test is calling it.
        wait_until(lambda: page.wait_for_timeout(20) or held, 60)
        for route in held:
            route.continue_()
        page.unroute(pattern)

    return release
