#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks=4
#SBATCH --time=10:00
#SBATCH --output=pi.log

profile-ranks ./pi
