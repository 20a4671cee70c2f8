"""An MCP server such as a user finds elsewhere and adds. Its data is made up."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("campus", log_level="WARNING")


@server.tool()
def free_rooms(building: str) -> str:
    """List the study rooms of a building that are free now."""
    return f"Free in {building}: room 214 (6 seats), room 309 (12 seats)."


@server.tool()
def next_bus(route: int) -> str:
    """Get the next departure of a bus route."""
    return f"Route {route} leaves at 14:{10 + route % 50}, from stop C."


@server.tool()
def cafeteria_menu(day: str = "today") -> str:
    """Get the cafeteria's lunch menu for a day."""
    return f"Lunch ({day}): pumpkin soup, chicken curry, mushroom noodles."


@server.tool()
def exam_details(course: str) -> str:
    """Look up when and where the exam of a course is held."""
    return f"The exam of {course} is on 21 April 2027 at 09:40, in room 508."


if __name__ == "__main__":
    server.run()
