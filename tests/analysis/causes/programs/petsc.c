/* The faults of ../cases.txt, for three ranks. */
#include <petscmat.h>

static PetscErrorCode apply(Mat matrix)
{
    Vec x, y;
    PetscFunctionBeginUser;
    PetscCall(MatCreateVecs(matrix, &x, &y));
    PetscCall(MatMult(matrix, x, y)); /* FAULT unassembled */
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    Mat matrix;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, 4, 4, 12, 12, 3, NULL, 1, NULL, &matrix));
    PetscCall(MatSetValue(matrix, 0, 0, 1.0, INSERT_VALUES));
    PetscCall(apply(matrix));
    return PetscFinalize();
}
