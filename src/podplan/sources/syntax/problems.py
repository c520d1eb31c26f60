"""How the parsers report a fault, before anyone knows the file's name."""


class SyntaxProblem(Exception):
    def __init__(self, problem: str, offset: int) -> None:
        super().__init__(problem, offset)
        self.problem = problem
        self.offset = offset
